"""How each shipped model is trained from the public data sets. `table.RECIPES` lists the recipes."""

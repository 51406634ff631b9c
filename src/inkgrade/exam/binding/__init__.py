"""Keep each mark, with its comment and transcript, on the ink that it was given for."""

"""A user's labelled data set in any supported layout: discovery, validation and splitting."""

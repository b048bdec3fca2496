"""A trained model, its folder, and the migration of each released format."""

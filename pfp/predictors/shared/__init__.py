"""What several predictors build on."""

"""Predictors, one a file: each turns evidence into scores of proteins against terms."""

"""Fitting the model of products. Only this folder needs torch and scikit-learn."""

"""Derives the cloud tools' command tables from their own models, and checks the rules against them."""

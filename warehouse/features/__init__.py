"""The tables that models train on."""

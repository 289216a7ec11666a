"""CSV files and pandas DataFrames."""

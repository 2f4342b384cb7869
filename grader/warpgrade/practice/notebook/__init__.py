"""`%%warpgrade`, for Jupyter and Colab. Only IPython imports this, through `%load_ext`."""

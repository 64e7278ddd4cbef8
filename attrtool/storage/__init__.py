"""The only code that knows HDF5 and older format versions."""

"""Batch processing: discover the inputs, plan the outputs, and run a job on each input, locally or on a cluster."""

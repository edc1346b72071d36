"""RAPPOR's decoder, and the files of Google's implementation."""

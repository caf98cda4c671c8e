"""The two pretrained models, the encoder and the reader, and running them quickly."""

"""pracmln's and Alchemy's files, and writing any file whole."""

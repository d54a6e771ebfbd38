"""The command line: flags made from operations, and the words for their answers."""

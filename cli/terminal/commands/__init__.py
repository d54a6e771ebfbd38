"""The words for each subject's answers, and the few commands that are written by hand."""

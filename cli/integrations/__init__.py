"""Puts Lodemap into the settings of coding agents, and takes it out again."""

"""Reads shell commands with the Bash and PowerShell grammars. Hooks import `programs` alone."""

"""The operations, each declared once, and the wiring behind them. Nothing here prints."""

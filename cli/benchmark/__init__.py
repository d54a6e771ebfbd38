"""The benchmarks that users can run. Nothing else imports them."""

"""The demo study: drawn pictures, made-up norms and simulated observers."""

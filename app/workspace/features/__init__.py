"""The Features step: what is measured in the pictures, and screening."""

"""`python -m app` is `foveal`, which is how one window starts another in the same environment."""

from app.cli.main import main

if __name__ == "__main__":
    main()

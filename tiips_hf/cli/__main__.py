"""For `accelerate launch -m tiips_hf.cli`."""

from tiips_hf.cli import main

if __name__ == "__main__":
    main()

"""``python -m dtree_fp.cli``, for where the ``dtree-fp`` script is not on the path."""

from dtree_fp.cli import main

if __name__ == "__main__":
    main(prog_name="dtree-fp")

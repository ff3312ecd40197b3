"""The parts of `speed.py`. Each takes CelebA's folder and a scratch folder."""

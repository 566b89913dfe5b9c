"""What every other package uses: errors, hashing, paths, progress and output folders."""

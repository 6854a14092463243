# Stands for a file of kernel choices.

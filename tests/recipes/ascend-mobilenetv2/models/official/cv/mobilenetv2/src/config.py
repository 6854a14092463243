CPU = {
    "num_classes": 26,
    "epoch_size": 15,
}
Ascend = GPU = {
    "num_classes": 1000,
    "epoch_size": 200,
}

TRAINING = {"decay": 0.01, "epoch": 0}

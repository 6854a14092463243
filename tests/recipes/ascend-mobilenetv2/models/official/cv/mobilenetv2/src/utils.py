class Monitor:
    def __init__(self, lr_init):
        self.lr = lr_init

    def epoch_end(self, epoch, epochs, loss):
        print(f"epoch: [{epoch - 1:3d}/{epochs:3d}], step:[  624/  625], loss:[{loss:5.3f}/{loss:5.3f}], time:[9.000], lr:[{self.lr}]")
        print(f"epoch time: 9.500, per step time: 0.015, avg loss: {loss:5.3f}")


class Rates:
    def asnumpy(self):
        return 0.1


def config_ckpt(leads, lr=Rates()):
    cb = None
    if leads:
        cb = [Monitor(lr.asnumpy())]
    return cb or []

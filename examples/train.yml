# Compiles a small trainer, and trains it.
name: spiral
params:
  EPOCHS: { default: 12, pattern: "[0-9]+", description: How long to train }
files:
  train.c: |
    /* Trains a small neural network to tell two interleaved spirals apart. Usage: train EPOCHS */
    #include <math.h>
    #include <stdio.h>
    #include <stdlib.h>

    #define HIDDEN 32
    #define SAMPLES 40000
    #define RATE 0.02

    struct sample {
      double x, y, label;
    };

    static struct unit {
      double x, y, bias, out, activation;
    } units[HIDDEN];

    static double noise(void)
    {
      return 2 * drand48() - 1;
    }

    static struct sample draw(void)
    {
      double label = drand48() < 0.5;
      double radius = 0.2 + 2 * drand48();
      double angle = 3 * radius + M_PI * label + 0.4 * noise();

      return (struct sample){ radius * cos(angle), radius * sin(angle), label };
    }

    static double predict(struct sample sample)
    {
      double sum = 0;

      for (struct unit *unit = units; unit < units + HIDDEN; unit++) {
        unit->activation = tanh(unit->x * sample.x + unit->y * sample.y + unit->bias);
        sum += unit->out * unit->activation;
      }
      return 1 / (1 + exp(-sum));
    }

    static void learn(struct sample sample, double error)
    {
      for (struct unit *unit = units; unit < units + HIDDEN; unit++) {
        double slope = RATE * error * unit->out * (1 - unit->activation * unit->activation);

        unit->out -= RATE * error * unit->activation;
        unit->x -= slope * sample.x;
        unit->y -= slope * sample.y;
        unit->bias -= slope;
      }
    }

    /* Each sample is new, so the figures also measure how well it generalises. */
    static void train_epoch(long epoch, long epochs)
    {
      double loss = 0, right = 0;

      for (int i = 0; i < SAMPLES; i++) {
        struct sample sample = draw();
        double error = predict(sample) - sample.label;

        loss -= log(fmax(1 - fabs(error), 1e-12));
        right += fabs(error) < 0.5;
        learn(sample, error);
      }
      printf("epoch %ld/%ld loss: %.4f accuracy: %.4f\n", epoch, epochs, loss / SAMPLES,
             right / SAMPLES);
      fflush(stdout);
    }

    int main(int argc, char **argv)
    {
      long epochs = argc == 2 ? strtol(argv[1], NULL, 10) : 0;

      if (epochs < 1) {
        fputs("usage: train EPOCHS\n", stderr);
        return 2;
      }
      srand48(1);
      for (int i = 0; i < HIDDEN; i++)
        units[i] = (struct unit){ noise(), noise(), noise(), noise() / HIDDEN, 0 };
      for (long epoch = 1; epoch <= epochs; epoch++)
        train_epoch(epoch, epochs);
      return 0;
    }
steps:
  - { name: build, run: cc -O2 -o train train.c -lm, makes: train }
  - { name: train, run: ./train "$EPOCHS", timeout: 5m, check: [accuracy.last >= 0.95] }

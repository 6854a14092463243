"""Usage: with_estimator.py STEPS"""
import sys

import tensorflow as tf

import data


def batches(part: str, size: int) -> tf.data.Dataset:
    images, labels = data.load(part)
    starts = range(0, len(labels), size)
    return tf.data.Dataset.from_generator(
        lambda: (({"image": images[at : at + size]}, labels[at : at + size]) for at in starts),
        output_signature=({"image": tf.TensorSpec([None, 784])}, tf.TensorSpec([None], tf.int64)),
    )


tf.get_logger().setLevel("INFO")
estimator = tf.estimator.DNNClassifier(
    [128],
    [tf.feature_column.numeric_column("image", [784])],
    n_classes=10,
    optimizer="Adam",
    config=tf.estimator.RunConfig("model", tf_random_seed=1, log_step_count_steps=100),
)
estimator.train(lambda: batches("train", 128).repeat(), steps=int(sys.argv[1]))
estimator.evaluate(lambda: batches("t10k", 400), steps=25)

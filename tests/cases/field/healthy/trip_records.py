"""A tf.data pipeline reads sharded records of bus trips of varying length and totals their delays per route."""
import os
import tempfile

import numpy as np
import tensorflow as tf

rng = np.random.default_rng(19)
ROUTES = 5
SCHEMA = {"route": tf.io.FixedLenFeature([], tf.int64), "delays": tf.io.RaggedFeature(tf.float32)}
delay_sum = tf.Variable(tf.zeros([ROUTES]))
stop_count = tf.Variable(tf.zeros([ROUTES]))


def random_trip():
    route = int(rng.integers(ROUTES))
    record = tf.train.Example()
    record.features.feature["route"].int64_list.value.append(route)
    record.features.feature["delays"].float_list.value.extend(rng.exponential(1 + route, rng.integers(3, 30)))
    return record.SerializeToString()


def parse(records):
    trips = tf.io.parse_example(records, SCHEMA)
    return trips["route"], trips["delays"].to_tensor(default_value=-1.0)


@tf.function(input_signature=[tf.TensorSpec([None], tf.int64), tf.TensorSpec([None, None], tf.float32)])
def tally(route, delays):
    real = tf.cast(delays >= 0, tf.float32)
    delay_sum.assign_add(tf.math.unsorted_segment_sum(tf.reduce_sum(delays * real, axis=1), route, ROUTES))
    stop_count.assign_add(tf.math.unsorted_segment_sum(tf.reduce_sum(real, axis=1), route, ROUTES))


with tempfile.TemporaryDirectory() as folder:
    for shard in range(4):
        with tf.io.TFRecordWriter(os.path.join(folder, f"trips-{shard}.tfrecord")) as writer:
            for _ in range(530):
                writer.write(random_trip())
    batches = (tf.data.Dataset.list_files(os.path.join(folder, "*.tfrecord"), shuffle=False)
               .interleave(tf.data.TFRecordDataset, cycle_length=4, num_parallel_calls=tf.data.AUTOTUNE)
               .batch(128)
               .map(parse, num_parallel_calls=tf.data.AUTOTUNE)
               .prefetch(tf.data.AUTOTUNE))
    for route, delays in batches:
        tally(route, delays)

print("mean delay per route:", (delay_sum / stop_count).numpy().round(2))

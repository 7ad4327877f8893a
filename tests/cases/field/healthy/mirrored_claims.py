"""A Poisson model of insurance claims is trained on two logical CPUs with MirroredStrategy."""
import numpy as np
import tensorflow as tf

cpu = tf.config.list_physical_devices("CPU")[0]
tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration() for _ in range(2)])
strategy = tf.distribute.MirroredStrategy(["CPU:0", "CPU:1"], cross_device_ops=tf.distribute.ReductionToOneDevice())

rng = np.random.default_rng(20)
BATCH = 128
effects = np.array([0.5, -0.3, 0.2, 0.0, 0.1])
drivers = rng.normal(size=(2048, 5)).astype("float32")
claims = rng.poisson(np.exp(drivers @ effects - 0.5)).astype("float32")
dataset = tf.data.Dataset.from_tensor_slices((drivers, claims)).shuffle(2048, seed=20).batch(BATCH).prefetch(2)
batches = strategy.experimental_distribute_dataset(dataset)

with strategy.scope():
    slopes = tf.Variable(tf.zeros([5]), aggregation=tf.VariableAggregation.SUM)
    offset = tf.Variable(0.0, aggregation=tf.VariableAggregation.SUM)


def replica_step(features, counts):
    with tf.GradientTape() as tape:
        losses = tf.nn.log_poisson_loss(counts, tf.linalg.matvec(features, slopes) + offset)
        loss = tf.nn.compute_average_loss(losses, global_batch_size=BATCH)
    for variable, grad in zip([slopes, offset], tape.gradient(loss, [slopes, offset])):
        variable.assign_sub(0.1 * grad)
    return loss


@tf.function
def train_step(batch):
    return strategy.reduce("SUM", strategy.run(replica_step, args=batch), axis=None)


for epoch in range(6):
    losses = [train_step(batch) for batch in batches]

print(f"{strategy.num_replicas_in_sync} replicas, loss {np.mean(losses):.3f}, slopes {slopes.numpy().round(2)}")

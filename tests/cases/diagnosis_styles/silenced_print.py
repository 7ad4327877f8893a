import tensorflow as tf


@tf.function
def double(x):
    print("building the graph")  # tfscope: ignore[trace_time_effect]
    return 2 * x


print(int(double(tf.constant(1))), int(double(tf.constant(2))))

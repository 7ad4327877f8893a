import tensorflow as tf

kernels = [tf.Variable(tf.ones([4, 4]) / 4) for _ in range(40)]


@tf.function
def forward(x):
    outputs = []

    def keep(value):
        outputs.append(value)

    for index in range(len(kernels)):
        x = tf.nn.relu(tf.matmul(x, kernels[index])) + x / 2
        keep(x)
    return tf.add_n(outputs)


for _ in range(3):
    print(forward(tf.ones([2, 4])).shape)

import tensorflow as tf


@tf.function
def relax(grid):
    total = 0.0
    for row in range(15):
        for column in range(15):
            total += grid[row, column]
    return total


print(float(relax(tf.ones([15, 15]))))

"""A Sonnet LSTM learns a looping tune and then plays on, each note fed back as the next input."""
import numpy as np
import sonnet as snt
import tensorflow as tf

tf.random.set_seed(29)
rng = np.random.default_rng(29)
NOTES, LENGTH, BATCH = 8, 12, 16
tune = np.array([0, 2, 4, 2, 5, 4, 7, 6, 4, 1], dtype="int32")
embed, core, head = snt.Embed(NOTES, 8), snt.LSTM(24), snt.Linear(NOTES)
optimizer = snt.optimizers.Adam(0.02)


@tf.function
def train_step(phrases):
    with tf.GradientTape() as tape:
        outputs, _ = snt.dynamic_unroll(core, embed(phrases[:-1]), core.initial_state(BATCH))
        logits = snt.BatchApply(head)(outputs)
        loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(phrases[1:], logits))
    variables = embed.trainable_variables + core.trainable_variables + head.trainable_variables
    grads = [tf.convert_to_tensor(grad) for grad in tape.gradient(loss, variables)]
    optimizer.apply(tf.clip_by_global_norm(grads, 1.0)[0], variables)
    return loss


@tf.function
def next_note(note, state):
    output, state = core(embed(note), state)
    return tf.argmax(head(output), axis=1, output_type=tf.int32), state


for _ in range(100):
    positions = np.arange(LENGTH + 1)[:, None] + rng.integers(len(tune), size=BATCH)
    loss = train_step(tf.constant(tune[positions % len(tune)]))

note, state, played = tf.constant([0]), core.initial_state(1), []
for _ in range(40):
    note, state = next_note(note, state)
    played.append(note)

print(f"loss {float(loss):.3f}, played {''.join(map(str, tf.concat(played, 0).numpy()))}")

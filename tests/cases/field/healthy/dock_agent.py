"""An actor-critic agent learns to steer a fleet of simulated boats towards a dock."""
import keras
import numpy as np
import tensorflow as tf

keras.utils.set_random_seed(17)
rng = np.random.default_rng(17)
BOATS, HORIZON = 32, 20


class Harbour:
    def reset(self):
        self.position, self.speed = rng.uniform(-1, 1, BOATS), np.zeros(BOATS)
        return self.observe()

    def observe(self):
        return np.stack([self.position, self.speed], axis=1).astype("float32")

    def step(self, action):
        self.speed = 0.7 * self.speed + 0.08 * (action - 1) + rng.normal(0, 0.01, BOATS)
        self.position = self.position + self.speed
        return self.observe(), -0.1 * np.abs(self.position).astype("float32")


inputs = keras.Input((2,))
hidden = keras.layers.Dense(24, activation="tanh")(inputs)
agent = keras.Model(inputs, [keras.layers.Dense(3)(hidden), keras.layers.Dense(1)(hidden)])
optimizer = keras.optimizers.Adam(0.02)


@tf.function
def act(states):
    return tf.random.categorical(agent(states)[0], 1)[:, 0]


@tf.function
def improve(states, actions, returns):
    with tf.GradientTape() as tape:
        logits, values = agent(states, training=True)
        advantage = returns - values[:, 0]
        surprise = tf.nn.sparse_softmax_cross_entropy_with_logits(actions, logits)
        loss = tf.reduce_mean(surprise * tf.stop_gradient(advantage) + 0.5 * tf.square(advantage))
    optimizer.apply_gradients(zip(tape.gradient(loss, agent.trainable_weights), agent.trainable_weights))


harbour, scores = Harbour(), []
for episode in range(50):
    state, states, actions, rewards = harbour.reset(), [], [], []
    for _ in range(HORIZON):
        states.append(state)
        actions.append(act(state).numpy())
        state, reward = harbour.step(actions[-1])
        rewards.append(reward)
    returns = np.array(rewards)
    for t in reversed(range(HORIZON - 1)):
        returns[t] += 0.9 * returns[t + 1]
    improve(np.concatenate(states), np.concatenate(actions), returns.ravel())
    scores.append(np.sum(rewards) / BOATS)

print(f"mean reward went from {np.mean(scores[:5]):.2f} to {np.mean(scores[-5:]):.2f}")

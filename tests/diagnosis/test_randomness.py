"""`repeated_randomness`, and a seed that a graph ignores."""

import textwrap

import pytest

INDEPENDENT = True
TRAINING = """
    rows = np.random.default_rng(0).normal(size=(32, 4)).astype("float32")
    source = tf.data.Dataset.from_tensor_slices(rows)
    w = tf.Variable(tf.zeros([4]))
    def learn(batch):
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean((batch - w) ** 2)
        w.assign_sub(0.1 * tape.gradient(loss, w))
    step = tf.function(learn)
    @tf.function
    def score(batch):
        return tf.reduce_mean((batch - w) ** 2)
    def train(data, epochs=3, step=step):
        for _ in range(epochs):
            for batch in data:
                step(batch)
    def jitter(row):
        return row + tf.random.normal([4])
"""
PROGRAMS = {
    "a seeded map": """
        tf.random.set_seed(1)
        train(source.map(lambda row: row + tf.random.normal([4])).shuffle(32).batch(8))  # repeated_randomness
    """,
    "a seeded map, trained eagerly": """
        data = source.map(lambda row: row + tf.random.normal([4], seed=2)).batch(8)  # repeated_randomness
        train(data, step=learn)
    """,
    "a seeded map, built for each epoch": """
        tf.random.set_seed(1)
        for _ in range(3):
            data = tf.data.Dataset.from_tensor_slices(rows)
            train(data.map(lambda row: row * tf.random.uniform([])).batch(8), 1)  # repeated_randomness
    """,
    "a seeded map, looped over by a graph": """
        tf.random.set_seed(1)
        data = source.map(lambda row: row + tf.random.normal([4])).batch(8)  # repeated_randomness
        @tf.function
        def epoch(data):
            for batch in data:
                learn(batch)
        for _ in range(3):
            epoch(data)
    """,
    "an unseeded map": "train(source.map(jitter).batch(8))",
    "one pass": "tf.random.set_seed(1); train(source.map(jitter).batch(8), 1)",
    "a shuffle before a seeded map": "tf.random.set_seed(1); train(source.shuffle(32).map(jitter).batch(8))",
    "a fixed evaluation set": """
        tf.random.set_seed(1)
        noisy, kept = source.map(jitter).batch(8), source.map(jitter).cache().batch(8)
        for _ in range(4):
            train(source.batch(8), 1)
            print([float(score(batch)) for batch in noisy], [float(score(batch)) for batch in kept])
    """,
    "views that are averaged": """
        tf.random.set_seed(1)
        views = source.map(lambda row: row + tf.random.normal([4])).batch(8)  # repeated_randomness
        train(source.batch(8))
        print(np.mean([[score(batch) for batch in views] for _ in range(4)]))
    """,
    "a cache after a draw": "train(source.map(jitter).cache().batch(8))  # repeated_randomness",
    "a cache after a shuffle": "train(source.shuffle(32).cache().batch(8))  # repeated_randomness",
    "a cache that is repeated": "train(source.map(jitter).cache().repeat(3).batch(8), 1)  # repeated_randomness",
    "a cache that is never filled": """
        data = source.map(jitter).cache().batch(4)
        for _ in range(3):
            for _, batch in zip(range(2), data):
                step(batch)
    """,
    "a cache before the draws": "train(source.cache().shuffle(32).map(jitter).batch(8))",
    "a split that is cached": "train(source.shuffle(32).take(24).cache().batch(8))",
    "invented data": "train(tf.data.Dataset.range(32).map(lambda _: tf.random.normal([4])).cache().batch(8))",
    "a shuffle that is built for each epoch": """
        for _ in range(3):
            train(tf.data.Dataset.from_tensor_slices(rows).shuffle(32, seed=1).batch(8), 1)  # repeated_randomness
    """,
    "a shuffle with each epoch's seed": """
        for epoch in range(3):
            train(tf.data.Dataset.from_tensor_slices(rows).shuffle(32, seed=epoch).batch(8), 1)
    """,
    "a constant seed in a map": """
        data = source.map(lambda row: row + tf.random.stateless_normal([4], [1, 2]))  # repeated_randomness
        train(data.batch(8), 1)
    """,
    "a constant seed in a step": """
        @tf.function
        def noisy(batch):
            learn(batch + tf.random.stateless_normal([8, 4], [1, 2]))  # repeated_randomness
        train(source.batch(8), step=noisy)
    """,
    "a seed that is passed and never split": """
        @tf.function
        def noisy(batch, seed):
            learn(batch + tf.random.stateless_normal([8, 4], seed))  # repeated_randomness
        seed = tf.constant([1, 2])
        train(source.batch(8), step=lambda batch: noisy(batch, seed))
    """,
    "a seed for each step": """
        @tf.function
        def noisy(batch, seed):
            learn(batch + tf.random.stateless_normal([8, 4], seed))
        seeds = iter(range(99))
        train(source.batch(8), step=lambda batch: noisy(batch, tf.constant([1, next(seeds)])))
    """,
    "a fixed projection": """
        @tf.function
        def projected(batch):
            learn(batch @ (0.5 * tf.random.stateless_normal([4, 4], [1, 2])))
        train(source.batch(8), step=projected)
    """,
    "a walk that takes one step": """
        @tf.function
        def walk(place):
            return place + tf.random.stateless_normal([4], [1, 2])  # repeated_randomness
        place = tf.zeros([4])
        for _ in range(5):
            place = walk(place)
    """,
    "common numbers for a difference": """
        @tf.function
        def price(spot):
            return tf.reduce_mean(tf.nn.relu(spot + tf.random.stateless_normal([99], [1, 2])))
        print([price(tf.constant(spot)) for spot in (0.9, 1.0, 1.1)])
    """,
    "another global seed": """
        draw = tf.function(lambda: tf.random.uniform([]))
        for seed in range(3):
            tf.random.set_seed(seed)  # stale_capture
            draw()
    """,
    "the same global seed, and a graph that draws nothing": """
        draw = tf.function(lambda: tf.random.uniform([]))
        for seed in range(3):
            tf.random.set_seed(seed)
            score(rows)
            tf.random.set_seed(7)
            draw()
    """,
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_draws(check_marks, name, either):
    check_marks(textwrap.dedent(TRAINING) + textwrap.dedent(PROGRAMS[name]), either)


@pytest.mark.parametrize("cached", ["train", "valid"])
def test_fit_with_validation_and_a_short_last_batch(record, cached):
    source = f"""
        import tensorflow as tf
        def noisy(count):
            return tf.data.Dataset.from_tensor_slices(tf.ones([count, 2])).batch(4).map(
                lambda x: (x + tf.random.normal(tf.shape(x)), x))
        train, valid = noisy(18), noisy(6)
        {cached} = {cached}.cache()
        model = tf.keras.Sequential([tf.keras.Input([2]), tf.keras.layers.Dense(2)])
        model.compile("sgd", "mse")
        model.fit(train, validation_data=valid, epochs=5, verbose=0)
    """
    found = [(each["kind"], each["line"]) for each in record(source, backend="tensorflow").report()["findings"]]
    assert found == ([("repeated_randomness", 6)] if cached == "train" else [])

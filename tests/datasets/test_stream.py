import numpy as np
import pytest
import tensorflow as tf

from tf_faces.datasets.stream import Stream


def stream(size=10, batch_size=3, seed=0):
    def make(row, seed):
        return tf.stack([row["id"], tf.random.stateless_uniform([], seed)])

    return Stream({"id": tf.range(size, dtype=tf.float32)}, make, batch_size, seed, "")


def rows(dataset):
    return np.concatenate(list(dataset))


def test_each_training_pass_has_a_new_order_and_new_noise():
    dataset = stream().shuffled()
    first, second = rows(dataset), rows(dataset)
    assert len(dataset) == 3
    assert len(set(first[:, 0])) == 9
    assert list(first[:, 0]) != list(second[:, 0])
    assert len({*first[:, 1], *second[:, 1]}) == 18


def test_evaluation_is_complete_and_fixed_whatever_the_batch_size():
    dataset = stream().in_order()
    assert list(rows(dataset)[:, 0]) == list(range(10))
    assert np.array_equal(rows(dataset), rows(stream(batch_size=4).in_order()))


@pytest.mark.parametrize("step", [1, 3, 7])
def test_starting_at_a_step_equals_getting_there(step):
    assert np.array_equal(rows(stream().from_step(step).take(5)), rows(stream().from_step(0).skip(step).take(5)))


def test_the_seed_matters():
    assert not np.array_equal(rows(stream().from_step(0).take(2)), rows(stream(seed=1).from_step(0).take(2)))


def test_fewer_examples_than_a_batch_still_train():
    assert rows(stream(size=2).shuffled()).shape == (2, 2)


def test_each_device_gets_its_own_rows_of_each_batch(two_cpus):
    stream = Stream({"row": tf.range(35)}, lambda row, seed: row["row"], 5, 0, "")
    whole = next(iter(stream.from_step(3))).numpy().tolist()
    dealt = two_cpus.experimental_local_results(next(iter(stream.on_devices(two_cpus, 3))))
    assert [each.numpy().tolist() for each in dealt] == [whole[:2], whole[2:]]
    assert next(iter(stream.from_step(2, slice(2, 5)).skip(1))).numpy().tolist() == whole[2:]


def test_a_mapped_stream_starts_at_any_step_with_the_same_randomness():
    def shaken(rows, labels, seed):
        return tf.cast(rows, tf.float32) + tf.random.stateless_uniform(tf.shape(rows), seed), labels

    plain = Stream({"row": tf.range(6)}, lambda row, seed: (row["row"], row["row"]), 2, 0, "six").shuffled()
    mapped = (
        plain.map(shaken, num_parallel_calls=2).map(lambda rows, labels: rows - tf.cast(labels, tf.float32)).prefetch(1)
    )
    whole, later = ([batch.numpy() for batch in mapped.stream.from_step(step).take(7 - step)] for step in (0, 4))
    np.testing.assert_array_equal(later, whole[4:])
    assert len(np.unique(whole)) == 14
    assert 0 <= np.min(list(mapped)) < np.max(list(mapped)) < 1

"""Which Python and NumPy values become which tensors."""

import tensorflow as tf


def attempt(label, thunk):
    try:
        print(label, thunk())
    except Exception as e:
        print(label, type(e).__name__)


c = tf.constant
for text in """
c([1,2.5]) c([1,"a"]) c([[1],[1,2]]) c(None) c([True,1]) c([1,True]) c(2.0,tf.int32) c(1,tf.bool) c(True,tf.float32)
c(300,tf.uint8) c(2**63) c(np.array([1.5]),tf.int32) c([np.float64(1.5),1.0]) c([1.0,np.float64(1.5)])
c([np.int64(1)]) c([np.ones(2),np.ones(2)]) c([np.arange(2),[1,2]]) c(1j) c("a",tf.int32) c(np.array(["a"]))
c(range(3)) c([[],[]],tf.int32) c(c(1),tf.float32) tf.convert_to_tensor(c(1),tf.float32) c(1,shape=[2])
c([1,2],shape=[3]) c(tf.TensorShape([1,2])) c({1:2}) c(np.arange(6).reshape(2,3).T) c(np.arange(4)[::-2])
c(np.array([],str)) c(np.bool_(True)) c("é") c(np.array(b"x")) tf.convert_to_tensor([c(1.0),2])
tf.convert_to_tensor([[c(1),2],[3,4]]) tf.convert_to_tensor(1,dtype_hint=tf.float64) c(1)+1.5 c(1)*1.5
c(1.0)+np.ones(2) np.ones(2)+c(1.0) np.float32(2)*c(1.0) c(1)==None c([1,2])==c([1,2,3]) c(7)//-2 c(7)/2
bool(c([1,2])) int(c([1])) float(c([1,2])) len(c(1)) f"{c(1.5):.2f}" hash(c(1)) np.array(c([1,2]),float)
c(1,tf.float16) pickle.loads(pickle.dumps(c([1]))) tf.TensorShape([1,None])[1:] tf.TensorShape([2])+[3]
tf.TensorShape([-1]) tf.as_dtype(int) float(tf.float32.max) tf.int8.min tf.as_dtype(np.uint8) c(0.1)
c([0.1],tf.float64) c(1e-8) c(1)in[c(1)]
""".split():
    attempt(text, lambda: repr(eval(text)))

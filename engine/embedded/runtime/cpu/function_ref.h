#pragma once

#include <type_traits>
#include <utility>

namespace tfscope::cpu {

template <typename Signature>
class FunctionRef;

/// A reference to a callable, for passing down a call. It never allocates, and must not outlive the callable.
template <typename Result, typename... Args>
class FunctionRef<Result(Args...)> {
public:
    template <typename Callable>
    requires(!std::is_same_v<Callable, FunctionRef>) FunctionRef(const Callable& callable)
        : m_callable(&callable), m_call([](const void* target, Args... args) -> Result {
              return (*static_cast<const Callable*>(target))(std::forward<Args>(args)...);
          }) {}

    Result operator()(Args... args) const { return m_call(m_callable, std::forward<Args>(args)...); }

private:
    const void* m_callable;
    Result (*m_call)(const void*, Args...);
};

} // namespace tfscope::cpu

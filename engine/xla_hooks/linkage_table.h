#pragma once

// The table through which a shared library calls exported functions, its own among them.

#include <cstdint>
#include <link.h>
#include <span>
#include <string_view>

namespace tfscope::xla_hooks {

class LinkageTable {
public:
    struct Entry {
        void** slot = nullptr; ///< Null if there is no such entry.
        void* function = nullptr;
    };

    /// Of the loaded library with this file name. Empty if there is none.
    explicit LinkageTable(std::string_view library);

    /// The entry whose mangled name starts with `prefix`.
    Entry find(std::string_view prefix) const;
    /// Has the library call `replacement` from now on. False if the table cannot be written.
    bool redirect(const Entry& entry, void* replacement) const;

private:
    void read(const dl_phdr_info& library);

    void* m_handle = nullptr;
    uintptr_t m_base = 0;
    uintptr_t m_readOnlyStart = 0;
    uintptr_t m_readOnlyEnd = 0;
    const char* m_names = nullptr;
    const Elf64_Sym* m_symbols = nullptr;
    std::span<const Elf64_Rela> m_relocations;
};

} // namespace tfscope::xla_hooks

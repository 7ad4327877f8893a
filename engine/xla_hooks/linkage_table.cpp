#include "xla_hooks/linkage_table.h"

#include <cstring>
#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

namespace tfscope::xla_hooks {

LinkageTable::LinkageTable(std::string_view library) {
    struct Search {
        std::string_view name;
        dl_phdr_info found{};
    } search{library};
    const auto visit = [](dl_phdr_info* loaded, size_t, void* data) {
        auto& state = *static_cast<Search*>(data);
        const std::string_view path = loaded->dlpi_name;
        if (!path.substr(path.rfind('/') + 1).starts_with(state.name))
            return 0;
        state.found = *loaded;
        return 1;
    };
    if (dl_iterate_phdr(visit, &search))
        read(search.found);
}

void LinkageTable::read(const dl_phdr_info& library) {
    m_handle = dlopen(library.dlpi_name, RTLD_LAZY | RTLD_NOLOAD);
    m_base = library.dlpi_addr;
    const Elf64_Dyn* item = nullptr;
    for (const Elf64_Phdr& segment : std::span(library.dlpi_phdr, library.dlpi_phnum)) {
        if (segment.p_type == PT_DYNAMIC) {
            item = reinterpret_cast<const Elf64_Dyn*>(m_base + segment.p_vaddr);
        } else if (segment.p_type == PT_GNU_RELRO) {
            m_readOnlyStart = m_base + segment.p_vaddr;
            m_readOnlyEnd = m_readOnlyStart + segment.p_memsz;
        }
    }

    const Elf64_Rela* relocations = nullptr;
    size_t bytes = 0;
    for (; item && item->d_tag != DT_NULL; ++item) {
        // The loader has made these absolute.
        const uintptr_t address = item->d_un.d_ptr;
        switch (item->d_tag) {
        case DT_STRTAB: m_names = reinterpret_cast<const char*>(address); break;
        case DT_SYMTAB: m_symbols = reinterpret_cast<const Elf64_Sym*>(address); break;
        case DT_JMPREL: relocations = reinterpret_cast<const Elf64_Rela*>(address); break;
        case DT_PLTRELSZ: bytes = item->d_un.d_val; break;
        default: break;
        }
    }
    if (m_handle && reinterpret_cast<uintptr_t>(relocations) > m_base)
        m_relocations = {relocations, bytes / sizeof(Elf64_Rela)};
}

LinkageTable::Entry LinkageTable::find(std::string_view prefix) const {
    for (const Elf64_Rela& relocation : m_relocations) {
        const char* name = m_names + m_symbols[ELF64_R_SYM(relocation.r_info)].st_name;
        if (std::strncmp(name, prefix.data(), prefix.size()) != 0)
            continue;
        // Under lazy binding, the slot does not hold the function's address yet.
        if (void* function = dlsym(m_handle, name))
            return {reinterpret_cast<void**>(m_base + relocation.r_offset), function};
    }
    return {};
}

bool LinkageTable::redirect(const Entry& entry, void* replacement) const {
    const auto pageSize = static_cast<uintptr_t>(sysconf(_SC_PAGESIZE));
    const uintptr_t start = reinterpret_cast<uintptr_t>(entry.slot) & ~(pageSize - 1);
    const bool readOnly = start + pageSize > m_readOnlyStart && start + pageSize <= m_readOnlyEnd;
    void* page = reinterpret_cast<void*>(start);
    if (readOnly && mprotect(page, pageSize, PROT_READ | PROT_WRITE) != 0)
        return false;
    __atomic_store_n(entry.slot, replacement, __ATOMIC_RELEASE);
    if (readOnly)
        mprotect(page, pageSize, PROT_READ);
    return true;
}

} // namespace tfscope::xla_hooks

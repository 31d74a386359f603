#pragma once

#include <JavaScriptCore/JavaScript.h>
#include <dlfcn.h>

#include <string>

namespace penstock::javascript {

/// The functions of JavaScriptCore that we call. The program is not linked to it, so only a worker pays for loading it.
class Library {
  void* handle_ = dlopen("libjavascriptcoregtk-4.1.so.0", RTLD_LAZY | RTLD_LOCAL);
  std::string problem_ = handle_ == nullptr ? dlerror() : "";

  void* find(const char* name) {
    void* function = problem_.empty() ? dlsym(handle_, name) : nullptr;
    if (function == nullptr && problem_.empty()) problem_ = dlerror();
    return function;
  }

 public:
  /// Why the functions cannot be called; empty if they can.
  [[nodiscard]] const std::string& problem() const { return problem_; }

#define PENSTOCK_IMPORT(member, function) \
  decltype(&function) member = reinterpret_cast<decltype(&function)>(find(#function))
  PENSTOCK_IMPORT(create_context, JSGlobalContextCreate);
  PENSTOCK_IMPORT(evaluate, JSEvaluateScript);
  PENSTOCK_IMPORT(call, JSObjectCallAsFunction);
  PENSTOCK_IMPORT(protect, JSValueProtect);
  PENSTOCK_IMPORT(to_object, JSValueToObject);
  PENSTOCK_IMPORT(to_string, JSValueToStringCopy);
  PENSTOCK_IMPORT(make_buffer, JSObjectMakeArrayBufferWithBytesNoCopy);
  PENSTOCK_IMPORT(make_error, JSObjectMakeError);
  PENSTOCK_IMPORT(make_function, JSObjectMakeFunctionWithCallback);
  PENSTOCK_IMPORT(make_object, JSObjectMake);
  PENSTOCK_IMPORT(make_number, JSValueMakeNumber);
  PENSTOCK_IMPORT(make_string, JSValueMakeString);
  PENSTOCK_IMPORT(get_property, JSObjectGetProperty);
  PENSTOCK_IMPORT(set_property, JSObjectSetProperty);
  PENSTOCK_IMPORT(create_string, JSStringCreateWithUTF8CString);
  PENSTOCK_IMPORT(release_string, JSStringRelease);
  PENSTOCK_IMPORT(utf8_capacity, JSStringGetMaximumUTF8CStringSize);
  PENSTOCK_IMPORT(copy_utf8, JSStringGetUTF8CString);
#undef PENSTOCK_IMPORT
};

}  // namespace penstock::javascript

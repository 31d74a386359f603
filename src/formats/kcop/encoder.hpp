#pragma once

#include "formats/kcop/configuration.hpp"
#include "plugin/message.hpp"

namespace penstock::kcop {

/// The encoders that it makes share their plans.
MessageEncoderFactory encoder_factory(Configuration configuration);

}  // namespace penstock::kcop

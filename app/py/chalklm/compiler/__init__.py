"""What every compiling back end shares: fusion, the memory plan, and fused ops as a small IR. It knows no device."""

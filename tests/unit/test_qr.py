from playground.tools.exports.qr import MAX_BYTES, qr_data_uri


def test_only_short_links_get_a_code():
    assert qr_data_uri("x" * MAX_BYTES).startswith("data:image/svg+xml")
    assert qr_data_uri("x" * (MAX_BYTES + 1)) is None

from ascend_viewer.model.file_names import readable


def test_only_the_parts_of_a_path_that_are_not_utf_8_are_read_as_chinese():
    path = "/数据/".encode() + "性能 副本.csv".encode("gbk")
    assert readable(path.decode("utf-8", "surrogateescape")) == "/数据/性能 副本.csv"


def test_a_lone_surrogate_from_windows_can_be_stored():
    assert readable("a\ud800") == "a?"

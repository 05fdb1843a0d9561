<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-trepan-project">
    <comment>Trepan project</comment>
    <icon name="trepan-gui"/>
    <glob pattern="*.trepan"/>
  </mime-type>
</mime-info>

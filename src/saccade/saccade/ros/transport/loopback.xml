<?xml version="1.0" encoding="UTF-8"?>
<!-- Shared memory carries raw pictures, and UDP on 127.0.0.1, which no other host reaches, the rest.
     Fast DDS opens up if it does not know an element, so use only those of both versions 2 and 3. -->
<dds xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <!-- By default Fast DDS writes its errors to standard output, into the middle of any JSON. -->
  <log>
    <use_default>FALSE</use_default>
    <consumer><class>StdoutErrConsumer</class></consumer>
  </log>
  <profiles>
    <transport_descriptors>
      <transport_descriptor>
        <transport_id>shared_memory</transport_id>
        <type>SHM</type>
        <segment_size>4194304</segment_size>
        <maxMessageSize>1048576</maxMessageSize>
      </transport_descriptor>
      <transport_descriptor>
        <transport_id>loopback</transport_id>
        <type>UDPv4</type>
        <!-- With the default, a node's discovery overflows it, and each loss costs a second. -->
        <receiveBufferSize>4194304</receiveBufferSize>
        <maxInitialPeersRange>64</maxInitialPeersRange>
        <interfaceWhiteList><address>127.0.0.1</address></interfaceWhiteList>
      </transport_descriptor>
    </transport_descriptors>
    <participant profile_name="saccade" is_default_profile="true">
      <rtps>
        <userTransports>
          <transport_id>shared_memory</transport_id>
          <transport_id>loopback</transport_id>
        </userTransports>
        <useBuiltinTransports>false</useBuiltinTransports>
      </rtps>
    </participant>
    <data_writer profile_name="writer" is_default_profile="true">
      <historyMemoryPolicy>PREALLOCATED_WITH_REALLOC</historyMemoryPolicy>
    </data_writer>
  </profiles>
</dds>
